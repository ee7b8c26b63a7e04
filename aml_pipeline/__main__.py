from aml_pipeline.cli import main

main()
