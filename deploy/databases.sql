-- PostgreSQL's image runs this once, when its volume is new.
create database dagster;
create database mlflow;
