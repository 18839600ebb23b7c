"""Graph-structured logistic regression (Huang, Deng, Du and Wu, after Yu and Liu 2016)."""
