"""The faction model: who is on which side, from ties and words together."""
