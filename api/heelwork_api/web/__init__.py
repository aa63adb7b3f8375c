"""The renderer and the pages around it: plain JavaScript and CSS, served as they are written."""
