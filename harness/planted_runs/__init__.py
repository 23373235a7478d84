"""Real training runs with one planted fault or none, and the score of `check --trace` on them.

A seed gives a scenario (`scenarios`). That gives two scripts (`scripts`): the plan, and the one with the fault. The
real framework runs the second (`training`). Its log gives the answers that are right (`truth`), for `scoring`.
"""
