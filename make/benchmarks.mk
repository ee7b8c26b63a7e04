# DATA is the folder of outside data that docs/detection.md describes.
SPEED := node2vec rolling party retraining bootstrap demo national history alerts
# fastnode2vec and PecanPy live apart, since PecanPy needs numpy 1.
NODE2VEC_PEERS_ENV := .venv-node2vec-peers

.PHONY: bench bench-detection $(SPEED:%=bench-%)
.NOTPARALLEL: bench

bench: $(SPEED:%=bench-%) ## Time everything beside its peer, in about 70 minutes: make bench [DATA=folder]
	$(PYTHON) benchmarks/measuring.py $(SPEED:%=%_speed)

$(SPEED:%=bench-%): bench-%: .venv/.bench-installed
	$(PYTHON) benchmarks/$*_speed.py $(if $(filter party,$*),$(DATA))

bench-node2vec: $(NODE2VEC_PEERS_ENV)/.installed .venv-stellargraph/.installed

bench-detection: .venv/.bench-installed ## Measure detection beside Snap ML: make bench-detection DATA=folder
	$(PYTHON) benchmarks/detection.py $(DATA)

.venv/.bench-installed: .venv/.installed
	$(PYTHON) -m uv pip install --quiet --constraint constraints.txt --editable '.[bench]'
	touch $@

$(NODE2VEC_PEERS_ENV)/.installed: make/node2vec-peers-requirements.txt | install
	$(PYTHON) -m venv --clear $(NODE2VEC_PEERS_ENV)
	$(NODE2VEC_PEERS_ENV)/bin/python -m pip install --quiet --no-deps --requirement $<
	touch $@
