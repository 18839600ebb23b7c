"""What panels are compared with: common learners, the best single marker, and the covariates."""
