from .base import Protocol as Protocol
from .choice import protocol_of as protocol_of
from .design import Design as Design
from .situation import Situation as Situation
