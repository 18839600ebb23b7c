"""The works that a methods paragraph may cite."""

from markersift.methods.stability.spec import STABL

# A method or a step brings its own.
WORKS = {
    "bootstrap": (
        "Tsamardinos I, Greasidou E, Borboudakis G. Bootstrapping the out-of-sample predictions "
        "for efficient and accurate cross-validation. Mach Learn 2018;107:1895-922."
    ),
    "conditional": (
        "Breslow NE, Day NE. Statistical Methods in Cancer Research, Volume I: The Analysis of "
        "Case-Control Studies. Lyon: IARC; 1980."
    ),
    "decision": (
        "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction "
        "models. Med Decis Making 2006;26:565-74."
    ),
    "decoys": STABL,
    "delong": (
        "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
        "correlated receiver operating characteristic curves: a nonparametric approach. "
        "Biometrics 1988;44:837-45."
    ),
    "fine-gray": (
        "Fine JP, Gray RJ. A proportional hazards model for the subdistribution of a competing "
        "risk. J Am Stat Assoc 1999;94:496-509."
    ),
    "harrell": (
        "Harrell FE, Lee KL, Mark DB. Multivariable prognostic models: issues in developing "
        "models, evaluating assumptions and adequacy, and measuring and reducing errors. Stat Med "
        "1996;15:361-87."
    ),
    "nested": (
        "Varma S, Simon R. Bias in error estimation when using cross-validation for model "
        "selection. BMC Bioinformatics 2006;7:91."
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
    "riley": (
        "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size required for developing "
        "a clinical prediction model. BMJ 2020;368:m441."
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
    "uno": (
        "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating "
        "overall adequacy of risk prediction procedures with censored survival data. Stat Med "
        "2011;30:1105-17."
    ),
    "zph": (
        "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted "
        "residuals. Biometrika 1994;81:515-26."
    ),
}


class Citations:
    """The works that one text cites, numbered in the order of their first use."""

    def __init__(self) -> None:
        self.works: list[str] = []

    def __call__(self, key: str | None) -> str:
        """Return the mark, such as ``" [3]"``, for a key of ``WORKS``, or nothing for None."""
        return self.work(None if key is None else WORKS[key])

    def work(self, reference: str | None) -> str:
        """Return the mark for a full reference, or nothing for None."""
        if reference is None:
            return ""
        if reference not in self.works:
            self.works.append(reference)
        return f" [{self.works.index(reference) + 1}]"
