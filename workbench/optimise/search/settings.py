"""Configuration of PSO and MMTLBO."""

from typing import Literal

from workbench.core.settings import Settings, setting


class PSOSettings(Settings):
    particles: int = setting(
        100, "Particles", "The number of candidate points in the swarm.", ge=4, le=2000
    )
    iterations: int = setting(
        50, "Iterations", "How many times every particle moves.", ge=1, le=5000
    )
    inertia_start: float = setting(
        0.9,
        "Inertia at the start",
        "The fraction of its velocity that a particle keeps at first. Higher explores more.",
        ge=0,
        le=1.2,
        expert=True,
    )
    inertia_end: float = setting(
        0.4,
        "Inertia at the end",
        "The fraction of its velocity that a particle keeps at last. Lower converges sooner.",
        ge=0,
        le=1.2,
        expert=True,
    )
    c1: float = setting(
        2.0,
        "Pull to own best (c1)",
        "How strongly a particle is drawn to the best point that it has found itself.",
        ge=0,
        le=4,
        expert=True,
    )
    c2: float = setting(
        2.0,
        "Pull to swarm's best (c2)",
        "How strongly a particle is drawn to the best point that the swarm has found.",
        ge=0,
        le=4,
        expert=True,
    )
    velocity_limit: float = setting(
        0.1,
        "Velocity limit",
        "The longest step of a particle, as a fraction of each set-point's allowed range.",
        ge=0.001,
        le=1,
        expert=True,
    )
    adapt_velocity: bool = setting(
        True,
        "Adapt the velocity limit",
        "Shorten the steps while most particles fail to improve, for a more exact answer.",
        expert=True,
    )
    block_particles: int = setting(
        250,
        "Particles in a block",
        "A larger swarm is evaluated in blocks, on every core or on the cluster. Small blocks take "
        "longer to dispatch than to evaluate.",
        ge=1,
        le=2000,
        expert=True,
    )


class MMTLBOSettings(Settings):
    population: int = setting(
        100, "Population size", "The number of candidate points (students).", ge=4, le=1000
    )
    iterations: int = setting(
        100,
        "Iterations",
        "How many times the population goes through a teacher phase and a learner phase.",
        ge=1,
        le=5000,
    )
    archive_size: int = setting(
        100, "Points on the front", "The maximum size of the Pareto archive.", ge=2, le=1000
    )
    grid_divisions: int = setting(
        10,
        "Grid divisions",
        "The grid cells along each target's range, used to find where the front is crowded.",
        ge=2,
        le=100,
        expert=True,
    )
    form: Literal["default", "published"] = setting(
        "default",
        "Equations",
        "The published equations pull every set-point towards zero, so their answer depends on "
        "the units. Choose them only to compare with the paper.",
        choices={"default": "Independent of units", "published": "As published"},
        expert=True,
    )
