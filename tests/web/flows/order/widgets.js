Heelwork.registerWidget("rating", ({ data, answer }) => {
  const button = document.createElement("button");
  button.textContent = `Five stars for ${data.flavour} </script>`;
  button.onclick = () => answer(5);
  return button;
});
