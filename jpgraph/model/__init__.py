"""The span model: an encoder, its heads, training and scoring."""
