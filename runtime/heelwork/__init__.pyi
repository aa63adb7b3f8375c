from .actions import Context as Context
from .actions import Refuse as Refuse
from .actions import Unavailable as Unavailable
from .assistant.assistant import Assistant as Assistant
from .flow.faults import FlowError as FlowError
from .flow.load import load_flows as load_flows
from .formats.tools import tool_definition as tool_definition
from .service.runtime import Runtime as Runtime
