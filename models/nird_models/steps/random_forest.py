"""A random forest of classification trees. A class's probability is its share of their votes."""

from dataclasses import dataclass, field

import numpy as np

from nird_models.arrays import Floats
from nird_models.parts.blocks import in_blocks
from nird_models.parts.guards import class_count, require_positive
from nird_models.parts.trees import Forest, Tree
from nird_models.step import Classifier, TrainingSet

# Progress is reported, and Ctrl-C heard, after each batch.
BATCH_TREES = 50


@dataclass(eq=False, repr=False)
class RandomForest(Classifier):
    trees: int = 20
    forest_: Forest = field(init=False)

    def check_settings(self) -> None:
        require_positive(trees=self.trees)

    def learn(self, data: TrainingSet) -> None:
        from sklearn.ensemble import RandomForestClassifier

        classes = class_count(self.kind(), data)
        forest = RandomForestClassifier(random_state=data.seed % 2**32, warm_start=True)
        for done in range(0, self.trees, BATCH_TREES):
            data.progress(done / self.trees)
            forest.n_estimators = min(done + BATCH_TREES, self.trees)
            forest.fit(data.spectra, data.y.astype(np.intp))
        trees = []
        for tree in (each.tree_ for each in forest.estimators_):
            shares = np.zeros((tree.node_count, classes))
            shares[:, forest.classes_] = tree.value[:, 0]
            links = tree.children_left, tree.children_right
            trees.append(Tree(tree.feature, tree.threshold, *links, shares))
        self.forest_ = Forest.of(trees)

    def prepare(self) -> None:
        self.forest_.require_inputs(self.n_features_in_)
        shares = self.forest_.value
        if (shares < 0).any() or not np.allclose(shares.sum(axis=1), 1):
            raise ValueError("a tree's class shares are not probabilities")

    def apply(self, spectra: Floats) -> Floats:
        forest = self.forest_
        votes = len(forest.roots) * forest.value.shape[1]
        return in_blocks(lambda rows: forest.leaf_values(rows).mean(axis=1), spectra, votes)
