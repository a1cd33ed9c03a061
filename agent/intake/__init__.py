"""Taking results into a campaign, and withdrawing them."""
