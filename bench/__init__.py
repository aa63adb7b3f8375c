"""The same pet quote on Heelwork and on its peers. README.md gives the method."""
