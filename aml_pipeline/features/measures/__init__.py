"""The party families' windows, on arrays. In SQL the same windows take many times as long."""
