"""`kbner compare`: arms, protocols, stored runs and their summary."""
