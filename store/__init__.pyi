from .journal import Journal as Journal
from .log import Log as Log
from .state import State as State
