"""Node2Vec: the graph, its walks, skip-gram, and the lookup of the vectors."""
