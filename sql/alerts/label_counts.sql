-- How many alerts are labelled, positive and still to rank.
select
    count(label) as labelled,
    count(*) filter (where label) as positives,
    count(*) - count(label) as unlabelled
from {{ table | ident }}
