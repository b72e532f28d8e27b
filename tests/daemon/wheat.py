"""A product for tests."""

LIMITS = {"fail_below": 12.5, "warn_below": 13.0, "fail_above": 16}


def define(api, name="wheat", protein=(), **settings):
    constituents = [
        {
            "name": "protein",
            "model": "flour",
            "basis": "dry",
            "decimals": 1,
            "limits": LIMITS,
            **dict(protein),
        },
        {"name": "water", "model": "moisture", "target": "moisture", "decimals": 1},
    ]
    body = {"constituents": constituents, "moisture": "water", **settings}
    return api.put(f"/v1/products/{name}", json=body)
