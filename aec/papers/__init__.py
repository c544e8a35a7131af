"""The two papers' filters, sample by sample as published."""
