"""Evidence whose floor holds although it was found by a search.

`grid` chooses the conditions that may be added, without looking at outcomes. `budget` shares the risk of
error among all groups, `tallies` counts the table, and `groups` reads one case's groups from those counts.
`search` finds the best group, and `weighing` gives the verdict.
"""
