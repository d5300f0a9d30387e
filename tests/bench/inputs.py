"""Requests made from the run's seed."""


def unify_request(chance):
    """Two tensor types that differ in one size. Hardly any two such types are the same."""
    dtype = chance.choice(["f16", "bf16", "f32", "f64"])
    rest = ",".join(str(chance.randint(1, 1024)) for _ in range(3))
    return {"types": [f"{dtype}[{chance.randint(1, 512)},{rest}]" for _ in range(2)]}
