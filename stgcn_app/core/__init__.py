"""Graph convolution on any graph, and the karate and Cora baselines."""
