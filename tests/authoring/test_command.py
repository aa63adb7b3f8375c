"""What all of the `heelwork` commands have in common."""

from importlib.metadata import version

from servers import heelwork


def test_the_version_is_the_installed_one(author):
    assert author.run("--version") == (0, version("heelwork") + "\n")


def test_a_misspelt_bundled_flow_is_offered(author):
    status, output = author.run("tool", "pet_insurance_qoute")
    assert status == 1 and output.endswith("did you mean the bundled flow pet_insurance_quote?")
    assert "name a folder" in author.run("tool", "nope").output


def test_a_letter_that_the_terminal_lacks_is_escaped(author):
    author.flow("fields: {town: {}}\nsteps: [ask: town, {end: far, when: \"town == 'Łódź'\"}, end: near]")
    done = heelwork("graph", author.folder, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, r"\u0141\xf3d\u017a" in done.stdout) == (0, True)


def test_paths_and_options_are_also_variables(author, monkeypatch):
    monkeypatch.setenv("HEELWORK_FORMAT", "dot")
    monkeypatch.setenv("HEELWORK_PATHS", "nowhere")
    author.flow("fields: {town: {}}\nsteps: [ask: town, end: done]")
    assert author.run("graph", author.folder).output.startswith("digraph")
    assert author.run("check").status == 1
