"""The works that a methods paragraph may cite."""

WORKS = {
    "adaptive": (
        "Zou H. The adaptive lasso and its oracle properties. J Am Stat Assoc 2006;101:1418-29."
    ),
    "bootstrap": (
        "Tsamardinos I, Greasidou E, Borboudakis G. Bootstrapping the out-of-sample predictions "
        "for efficient and accurate cross-validation. Mach Learn 2018;107:1895-922."
    ),
    "decision": (
        "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction "
        "models. Med Decis Making 2006;26:565-74."
    ),
    "decoys": (
        "Hédou J, Marić I, Bellan G, et al. Discovery of sparse, reliable omic biomarkers with "
        "Stabl. Nat Biotechnol 2024;42:1581-93."
    ),
    "delong": (
        "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
        "correlated receiver operating characteristic curves: a nonparametric approach. "
        "Biometrics 1988;44:837-45."
    ),
    "elastic": (
        "Zou H, Hastie T. Regularization and variable selection via the elastic net. J R Stat Soc"
        " B 2005;67:301-20."
    ),
    "evidence": (
        "MacKay DJC. The evidence framework applied to classification networks. Neural Comput "
        "1992;4:720-36."
    ),
    "graph": (
        "Yu G, Liu Y. Sparse regression incorporating graphical structure among predictors. J Am "
        "Stat Assoc 2016;111:707-20."
    ),
    "lasso": (
        "Tibshirani R. Regression shrinkage and selection via the lasso. J R Stat Soc B "
        "1996;58:267-88."
    ),
    "mcp": (
        "Zhang CH. Nearly unbiased variable selection under minimax concave penalty. Ann Stat "
        "2010;38:894-942."
    ),
    "nested": (
        "Varma S, Simon R. Bias in error estimation when using cross-validation for model "
        "selection. BMC Bioinformatics 2006;7:91."
    ),
    "nsga": (
        "Deb K, Pratap A, Agarwal S, Meyarivan T. A fast and elitist multiobjective genetic "
        "algorithm: NSGA-II. IEEE Trans Evol Comput 2002;6:182-97."
    ),
    "pairs": (
        "Hand DJ, Till RJ. A simple generalisation of the area under the ROC curve for multiple "
        "class classification problems. Mach Learn 2001;45:171-86."
    ),
    "platt": (
        "Platt J. Probabilistic outputs for support vector machines and comparisons to "
        "regularized likelihood methods. In: Advances in Large Margin Classifiers. MIT Press; "
        "1999."
    ),
    "quantile": (
        "Bolstad BM, Irizarry RA, Åstrand M, Speed TP. A comparison of normalization methods for "
        "high density oligonucleotide array data based on variance and bias. Bioinformatics "
        "2003;19:185-93."
    ),
    "scad": (
        "Fan J, Li R. Variable selection via nonconcave penalized likelihood and its oracle "
        "properties. J Am Stat Assoc 2001;96:1348-60."
    ),
    "smote": (
        "Chawla NV, Bowyer KW, Hall LO, Kegelmeyer WP. SMOTE: synthetic minority over-sampling "
        "technique. J Artif Intell Res 2002;16:321-57."
    ),
    "stability": (
        "Nogueira S, Sechidis K, Brown G. On the stability of feature selection algorithms. J "
        "Mach Learn Res 2018;18(174):1-54."
    ),
    "tripod": (
        "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for "
        "reporting clinical prediction models that use regression or machine learning methods. "
        "BMJ 2024;385:e078378."
    ),
}


class Citations:
    """The works that one text cites, numbered in the order of their first use."""

    def __init__(self) -> None:
        self._used: list[str] = []

    def __call__(self, key: str | None) -> str:
        """Return the mark, such as ``" [3]"``, for a key of ``WORKS``, or nothing for None."""
        if key is None:
            return ""
        if key not in self._used:
            self._used.append(key)
        return f" [{self._used.index(key) + 1}]"

    @property
    def works(self) -> list[str]:
        """The full reference of each work that has been cited, in the order of their numbers."""
        return [WORKS[key] for key in self._used]
