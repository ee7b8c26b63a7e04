"""Files for people: spreadsheets and self-contained HTML pages."""
