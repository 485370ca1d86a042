"""The state of the cluster, replayed from the history. The model records what is so, and judges nothing."""
