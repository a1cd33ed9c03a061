from .certifier import Verdict as Verdict
from .certifier import lift_cert as lift_cert
from .evidence import Evidence as Evidence
from .fitting import fit as fit
from .fitting import fit_steps as fit_steps
from .proposer import Candidate as Candidate
from .proposer import Proposer as Proposer
from .search import SearchProposer as SearchProposer
