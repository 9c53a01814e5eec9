"""Plant tests: their log, the plan of the next batch, and what they have shown.

`log.py` gathers the tests, `learning.py` feeds them to the effects model, `planner.py` plans the
next batch on that model, and `analysis.py` summarises the campaign.
"""
