.PHONY: bundle test-bundle test-cluster

bundle: install ## Build dist/bundle, the wheels for a server without a network
	rm -rf dist/bundle
	$(PYTHON) -m pip wheel --quiet --quiet --constraint constraints.txt --wheel-dir dist/bundle '.[servers]'
	cp deploy/aml-ui.service dist/bundle

test-bundle: bundle ## Install the bundle without an index, and run a small demo from it
	rm -rf build/offline
	$(BASE_PYTHON) -m venv build/offline
	build/offline/bin/pip --isolated install --quiet --no-index --find-links dist/bundle 'aml-pipeline[servers]'
	cd build/offline && bin/aml demo --home home --rows 3000

test-cluster: install ## Run the compose file's servers and workers as processes; needs PostgreSQL, Redis, Compose
	$(PYTHON) -m pytest --quiet -m cluster
