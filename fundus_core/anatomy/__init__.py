"""The disc, the cup, the eye's side, the sectors and the clinical measures."""
