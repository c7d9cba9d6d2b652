"""Tasks and logged data: what is learnt from, and how a policy is scored."""
