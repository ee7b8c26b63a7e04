-- Each alert's amounts before the burst, sorted once for all cells. An entry's last five bits are its cell.
select
    alert,
    list_sort(list(
        32 * cast(1e4 * greatest(-2e13, least(2e13, cast(amount as double))) as bigint)
        + 2 * kind + cast(is_incoming as tinyint)
    )) as entries
from placed
where not is_burst
group by alert
