"""Any sequence of ask, tell, correct, retract, restore and reopen keeps certificates true."""

import tempfile

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from ableloop.agent import Campaign
from ableloop.logic import parse_bnet
from tests.helpers import answers

NETWORK = parse_bnet("A, B\nB, A & !C\nC, C | D\nD, !A\nE, E")


class Lab(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.campaign = Campaign.create(self.folder.name, NETWORK.genes)
        self.queries, self.live, self.withdrawn = {}, {}, {}

    def teardown(self):
        assert self.campaign.verify().problems == []
        self.campaign.close()
        self.folder.cleanup()

    @initialize(rounds=st.integers(0, 5))
    def work_honestly(self, rounds):
        for _ in range(rounds):
            self.ask(now=False)
            self.tell(count=99, blank=None)

    @rule(now=st.booleans())
    def ask(self, now):
        self.queries |= {query.id: query for query in self.campaign.ask(now=now)}

    @rule(count=st.integers(1, 99), blank=st.sampled_from([None, *NETWORK.genes]))
    def tell(self, count, blank):
        waiting = [q for q in self.queries.values() if q.id not in {*self.live, *self.withdrawn}]
        readings = answers(NETWORK, waiting[-count:])
        for reading in readings.values():
            reading.pop(blank, None)
        self.campaign.tell(readings)
        self.live |= readings

    @precondition(lambda self: self.live)
    @rule(data=st.data())
    def correct(self, data):
        name = data.draw(st.sampled_from(sorted(self.live)))
        gene = data.draw(st.sampled_from(sorted(self.live[name])))
        self.live[name][gene] ^= True
        self.campaign.tell({name: self.live[name]}, correct="misread")

    @precondition(lambda self: self.queries)
    @rule(data=st.data())
    def retract(self, data):
        names = data.draw(st.sets(st.sampled_from(sorted(self.queries)), min_size=1))
        self.campaign.retract(sorted(names), "doubted")
        self.withdrawn = {name: self.live.get(name) for name in names} | self.withdrawn
        self.live = {name: reading for name, reading in self.live.items() if name not in names}

    @precondition(lambda self: self.withdrawn)
    @rule(data=st.data())
    def restore(self, data):
        names = sorted(data.draw(st.sets(st.sampled_from(sorted(self.withdrawn)), min_size=1)))
        self.campaign.reinstate(names, "cleared")
        self.live |= {name: reading for name in names if (reading := self.withdrawn.pop(name))}

    @rule()
    def reopen(self):
        before = self.campaign.status()
        self.campaign.close()
        self.campaign = Campaign.open(self.folder.name)
        assert self.campaign.status() == before

    @invariant()
    def certificates_agree_with_the_live_observations(self):
        report, certificates = self.campaign.status(), self.campaign.certificates()
        assert report.observations == len(self.live)
        assert set(certificates) == {
            n for n, gene in report.genes.items() if gene.status == "certified"
        }
        for gene, issued in certificates.items():
            assert {*issued.witnesses, *issued.confirmations} <= set(self.live)
            for name, reading in self.live.items():
                row = sum(
                    self.queries[name].before[r] << j for j, r in enumerate(issued.regulators)
                )
                assert reading.get(gene) in (None, issued.table[row] == "1")


TestLab = Lab.TestCase
TestLab.settings = settings(
    max_examples=40, stateful_step_count=20, deadline=None, derandomize=True
)
