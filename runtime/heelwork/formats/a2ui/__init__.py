"""A2UI v0.9: a view as messages for the basic catalogue, and a client's action as a call."""

from heelwork.formats.a2ui.actions import Press, read_press
from heelwork.formats.a2ui.surface import messages

__all__ = ["Press", "messages", "read_press"]
