# fastnode2vec and PecanPy, for the Node2Vec speed benchmark. PecanPy needs numpy 1, so they live apart.
NODE2VEC_PEERS_ENV := .venv-node2vec-peers

.PHONY: bench-node2vec

$(NODE2VEC_PEERS_ENV)/.installed: make/node2vec-peers-requirements.txt | install
	$(PYTHON) -m venv --clear $(NODE2VEC_PEERS_ENV)
	$(NODE2VEC_PEERS_ENV)/bin/python -m pip install --quiet --no-deps --requirement $<
	touch $@

bench-node2vec: $(NODE2VEC_PEERS_ENV)/.installed ## Time Node2Vec against fastnode2vec and PecanPy
	$(PYTHON) benchmarks/node2vec_speed.py
