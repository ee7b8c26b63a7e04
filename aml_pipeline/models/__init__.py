"""Model families, their blend and the ensemble. Nothing here knows of months."""
