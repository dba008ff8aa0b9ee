"""The stochastic topic block model: groups, and the topics that each uses towards each."""
