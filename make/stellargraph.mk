# The second Node2Vec engine. StellarGraph needs Python 3.8, so it has an environment of its own (2 GB).
STELLARGRAPH_ENV := .venv-stellargraph

.PHONY: stellargraph test-stellargraph

stellargraph: $(STELLARGRAPH_ENV)/.installed ## Build the Python 3.8 environment of the StellarGraph engine
	@echo 'In aml.toml, under [register.graph]:'
	@echo 'engine = "stellargraph"'
	@echo 'python = "$(abspath $(STELLARGRAPH_ENV))/bin/python"'

$(STELLARGRAPH_ENV)/.installed: make/stellargraph-requirements.txt
	rm -rf $(STELLARGRAPH_ENV)
	@if command -v micromamba >/dev/null; then \
		micromamba create --quiet --yes --prefix $(abspath $(STELLARGRAPH_ENV)) \
			--override-channels --channel conda-forge python=3.8 pip; \
	elif python3.8 --version >/dev/null 2>&1; then \
		python3.8 -m venv $(STELLARGRAPH_ENV); \
	else \
		echo "StellarGraph needs Python 3.8. Put micromamba or python3.8 on PATH, then try again." >&2; exit 1; \
	fi
	$(STELLARGRAPH_ENV)/bin/python -m pip install --quiet --no-deps --requirement $<
	touch $@

test-stellargraph: install $(STELLARGRAPH_ENV)/.installed ## Run the tests of the StellarGraph engine
	$(PYTHON) -m pytest -m stellargraph
