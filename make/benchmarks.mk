# DATA is the folder of outside data that docs/detection.md describes.
.PHONY: bench-detection bench-daily-file

.venv/.bench-installed: .venv/.installed
	$(PYTHON) -m uv pip install --quiet --constraint constraints.txt --editable '.[bench]'
	touch $@

bench-detection: .venv/.bench-installed ## Measure detection beside Snap ML: make bench-detection DATA=folder
	$(PYTHON) benchmarks/detection.py $(DATA)

bench-daily-file: install ## Time one day's file on a year of 2 million rows
	$(PYTHON) benchmarks/daily_file.py
