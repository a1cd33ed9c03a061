"""Looking at a campaign: its changes, its past, and the evidence on one gene."""
