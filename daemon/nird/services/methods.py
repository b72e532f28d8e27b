"""Products, and the method that a product or a bare model comes to on one instrument."""

import re
from dataclasses import dataclass
from threading import Lock

from nird.clock import show
from nird.config import NAME_PATTERN, NAME_RULE
from nird.errors import NirdError, NotFound
from nird.routine.conversion import unit_factor
from nird.routine.product import Constituent, Product
from nird.schemas import Adjustment, ProductInfo, Scan
from nird.services.models import Models, ServedModel
from nird.storage.adjustments import AdjustmentKey, add_adjustment, current_adjustments
from nird.storage.audit import Signature
from nird.storage.database import Database
from nird.storage.definitions import Definition, current_definitions, define, find_definition
from nird_models import Model

_KIND = "product"


@dataclass(frozen=True)
class StoredProduct:
    row: Definition
    product: Product

    @classmethod
    def of(cls, row: Definition) -> "StoredProduct":
        return cls(row, Product.model_validate(row.body))

    def describe(self) -> ProductInfo:
        row = self.row
        return ProductInfo(
            name=row.name, version=row.version, time=show(row.time_us), **dict(self.product)
        )


@dataclass(frozen=True)
class Line:
    """How one result is made."""

    constituent: Constituent
    served: ServedModel
    adjustment: Adjustment | None

    @property
    def target(self) -> str:
        return self.constituent.target or self.constituent.name


@dataclass(frozen=True)
class Method:
    """Everything that turns a spectrum into results, fixed at one moment."""

    lines: tuple[Line, ...] = ()
    product: StoredProduct | None = None

    @property
    def models(self) -> list[ServedModel]:
        return list({line.served.row.id: line.served for line in self.lines}.values())


class Methods:
    def __init__(self, database: Database, models: Models) -> None:
        self._database, self._models = database, models
        self._changing = Lock()
        with database.read() as connection:
            rows = current_definitions(connection, _KIND)
            self._adjustments = current_adjustments(connection)
        self._products = {row.name: StoredProduct.of(row) for row in rows}

    def product(self, name: str) -> StoredProduct:
        if found := self._products.get(name):
            return found
        known = ", ".join(self._products) or "none"
        raise NotFound(
            f"There is no product named {name!r} (there are: {known}). "
            "Add it with `nird product` or PUT /v1/products/{name}."
        )

    def products(self) -> list[StoredProduct]:
        return [each for _, each in sorted(self._products.items())]

    def put_product(self, name: str, product: Product, by: Signature) -> StoredProduct:
        if not re.fullmatch(NAME_PATTERN, name):
            raise NirdError(f"{name!r} cannot name a product: {NAME_RULE}.")
        for each in product.constituents:
            _require_suited(name, product, each, self._models.get(each.model).model)
        body = product.model_dump(mode="json", exclude_none=True)
        with self._changing:
            row = self._database.writer.submit(lambda c: define(c, _KIND, name, body, by)).result()
            self._products = self._products | {name: StoredProduct.of(row)}
        return self._products[name]

    def require_suits_products(self, name: str, model: Model) -> None:
        """Before a version of the model `name` becomes current."""
        for stored in self._products.values():
            for each in stored.product.constituents:
                if each.model == name:
                    _require_suited(stored.row.name, stored.product, each, model)

    def adjustment(self, key: AdjustmentKey) -> Adjustment | None:
        return self._adjustments.get(key)

    def adjust(
        self, key: AdjustmentKey, intercept: float, slope: float, by: Signature
    ) -> Adjustment:
        with self._changing:
            new = self._database.writer.submit(
                lambda connection: add_adjustment(connection, key, intercept, slope, by)
            ).result()
            self._adjustments = self._adjustments | {key: new}
        return new

    def resolve(
        self,
        instrument: str,
        model: str | None,
        product: str | None,
        swap: ServedModel | None = None,
    ) -> Method:
        """With today's versions and adjustments. `swap` stands in for the model of its name."""
        if model and product:
            raise NirdError("Give a model or a product, not both: a product names its own models.")
        stored = self.product(product) if product else None
        names = [each.model for each in stored.product.constituents] if stored else [model]
        served = {
            name: swap if swap and swap.row.name == name else self._models.get(name)
            for name in filter(None, names)
        }
        if stored and swap and swap.row.name in served:
            self.require_suits_products(swap.row.name, swap.model)
        constituents = (
            stored.product.constituents if stored else served[model].constituents if model else []
        )
        lines = []
        for each in constituents:
            key = AdjustmentKey(instrument, product, each.name, served[each.model].row.id)
            lines.append(Line(each, served[each.model], self.adjustment(key)))
        return Method(tuple(lines), stored)

    def as_used_for(self, scan: Scan) -> Method:
        """The very versions and adjustments that gave this revision."""
        stored = None
        if scan.product:
            with self._database.read() as connection:
                row = find_definition(connection, _KIND, scan.product.name, scan.product.version)
            stored = StoredProduct.of(row) if row else None
        lines = []
        for index, result in enumerate(scan.results):
            served = self._models.version(result.origin.model.name, result.origin.model.version)
            constituent = (stored.product.constituents if stored else served.constituents)[index]
            lines.append(Line(constituent, served, result.origin.adjustment))
        return Method(tuple(lines), stored)


def _require_suited(name: str, product: Product, constituent: Constituent, model: Model) -> None:
    wanted = constituent.target or constituent.name
    target = next((each for each in model.targets if each.name == wanted), None)
    limits, classes = constituent.limits, getattr(target, "classes", ())
    is_moisture = constituent.name == product.moisture
    if target is None:
        fault = f"has no target {wanted!r}, only {', '.join(each.name for each in model.targets)}"
    elif unit_factor(target.unit, constituent.unit) is None:
        fault = f"gives {wanted} in {target.unit}, which does not convert to {constituent.unit}"
    elif is_moisture and (classes or unit_factor(target.unit or constituent.unit, "%") is None):
        fault = f"does not give {wanted} as a share by mass"
    elif limits and bool(classes) != (limits.accept is not None):
        fault = f"gives {wanted} as {'a class' if classes else 'a number'}, unlike its limits"
    elif limits and (unknown := set(limits.accept or ()) - set(classes)):
        fault = f"has no class {min(unknown)!r}, only {', '.join(classes)}"
    else:
        return
    raise NirdError(
        f"The model {constituent.model} does not suit the product {name}: it {fault}. "
        "Correct the product, or use another model.",
        "product_mismatch",
    )
