"""The works that methods paragraphs cite, under the words by which they cite them."""

WORKS = {
    "Becker et al., 2022": "Becker, J.-M., Proksch, D., and Ringle, C. M. (2022). Revisiting "
    "Gaussian copulas to handle endogenous regressors. Journal of the Academy of Marketing "
    "Science, 50(1), 46–66.",
    "Becker and Ismail, 2016": "Becker, J.-M., and Ismail, I. R. (2016). Accounting for sampling "
    "weights in PLS path modeling: Simulations and empirical examples. European Management "
    "Journal, 34(6), 606–617.",
    "Belsley et al., 1980": "Belsley, D. A., Kuh, E., and Welsch, R. E. (1980). Regression "
    "diagnostics: Identifying influential data and sources of collinearity. Wiley.",
    "Benjamini and Hochberg, 1995": "Benjamini, Y., and Hochberg, Y. (1995). Controlling the "
    "false discovery rate: a practical and powerful approach to multiple testing. Journal of the "
    "Royal Statistical Society, Series B, 57(1), 289–300.",
    "Cohen, 1992": "Cohen, J. (1992). A power primer. Psychological Bulletin, 112(1), 155–159.",
    "Cronbach, 1951": "Cronbach, L. J. (1951). Coefficient alpha and the internal structure of "
    "tests. Psychometrika, 16(3), 297–334.",
    "Dawson and Richter, 2006": "Dawson, J. F., and Richter, A. W. (2006). Probing three-way "
    "interactions in moderated multiple regression: Development and application of a slope "
    "difference test. Journal of Applied Psychology, 91(4), 917–926.",
    "Dempster et al., 1977": "Dempster, A. P., Laird, N. M., and Rubin, D. B. (1977). Maximum "
    "likelihood from incomplete data via the EM algorithm. Journal of the Royal Statistical "
    "Society: Series B, 39(1), 1–38.",
    "Dijkstra and Henseler, 2015": "Dijkstra, T. K., and Henseler, J. (2015). Consistent and "
    "asymptotically normal PLS estimators for linear structural equations. Computational "
    "Statistics & Data Analysis, 81, 10–23.",
    "Dul, 2016": "Dul, J. (2016). Necessary condition analysis (NCA): Logic and methodology of "
    "“necessary but not sufficient” causality. Organizational Research Methods, 19(1), 10–52.",
    "Efron and Tibshirani, 1993": "Efron, B., and Tibshirani, R. J. (1993). An introduction to "
    "the bootstrap. New York: Chapman & Hall.",
    "Fornell and Larcker, 1981": "Fornell, C., and Larcker, D. F. (1981). Evaluating structural "
    "equation models with unobservable variables and measurement error. Journal of Marketing "
    "Research, 18(1), 39–50.",
    "Frank and Friedman, 1993": "Frank, I. E., and Friedman, J. H. (1993). A statistical view of "
    "some chemometrics regression tools. Technometrics, 35(2), 109–135.",
    "Friedman et al., 2010": "Friedman, J., Hastie, T., and Tibshirani, R. (2010). "
    "Regularization paths for generalized linear models via coordinate descent. Journal of "
    "Statistical Software, 33(1), 1–22.",
    "Gudergan et al., 2008": "Gudergan, S. P., Ringle, C. M., Wende, S., and Will, A. (2008). "
    "Confirmatory tetrad analysis in PLS path modeling. Journal of Business Research, 61(12), "
    "1238–1249.",
    "Hahn et al., 2002": "Hahn, C., Johnson, M. D., Herrmann, A., and Huber, F. (2002). "
    "Capturing customer heterogeneity using a finite mixture PLS approach. Schmalenbach Business "
    "Review, 54(3), 243–269.",
    "Hayes, 2015": "Hayes, A. F. (2015). An index and test of linear moderated mediation. "
    "Multivariate Behavioral Research, 50(1), 1–22.",
    "Henseler et al., 2015": "Henseler, J., Ringle, C. M., and Sarstedt, M. (2015). A new "
    "criterion for assessing discriminant validity in variance-based structural equation "
    "modeling. Journal of the Academy of Marketing Science, 43(1), 115–135.",
    "Henseler et al., 2016": "Henseler, J., Ringle, C. M., and Sarstedt, M. (2016). Testing "
    "measurement invariance of composites using partial least squares. International Marketing "
    "Review, 33(3), 405–431.",
    "Hoerl and Kennard, 1970": "Hoerl, A. E., and Kennard, R. W. (1970). Ridge regression: "
    "Biased estimation for nonorthogonal problems. Technometrics, 12(1), 55–67.",
    "Hu and Bentler, 1999": "Hu, L., and Bentler, P. M. (1999). Cutoff criteria for fit indexes "
    "in covariance structure analysis: Conventional criteria versus new alternatives. Structural "
    "Equation Modeling, 6(1), 1–55.",
    "Kock, 2015": "Kock, N. (2015). Common method bias in PLS-SEM: A full collinearity "
    "assessment approach. International Journal of e-Collaboration, 11(4), 1–10.",
    "Kock and Hadaya, 2018": "Kock, N., and Hadaya, P. (2018). Minimum sample size estimation in "
    "PLS-SEM: The inverse square root and gamma-exponential methods. Information Systems "
    "Journal, 28(1), 227–261.",
    "Koenker and Bassett, 1978": "Koenker, R., and Bassett, G. (1978). Regression quantiles. "
    "Econometrica, 46(1), 33–50.",
    "Koenker and Machado, 1999": "Koenker, R., and Machado, J. A. F. (1999). Goodness of fit and "
    "related inference processes for quantile regression. Journal of the American Statistical "
    "Association, 94(448), 1296–1310.",
    "Liengaard et al., 2021": "Liengaard, B. D., Sharma, P. N., Hult, G. T. M., Jensen, M. B., "
    "Sarstedt, M., Hair, J. F., and Ringle, C. M. (2021). Prediction: Coveted, yet forsaken? "
    "Introducing a cross-validated predictive ability test in partial least squares path "
    "modeling. Decision Sciences, 52(2), 362–392.",
    "Lohmöller, 1989": "Lohmöller, J.-B. (1989). Latent variable path modeling with partial "
    "least squares. Heidelberg: Physica.",
    "Meade and Craig, 2012": "Meade, A. W., and Craig, S. B. (2012). Identifying careless "
    "responses in survey data. Psychological Methods, 17(3), 437–455.",
    "Park and Gupta, 2012": "Park, S., and Gupta, S. (2012). Handling endogenous regressors by "
    "joint estimation using copulas. Marketing Science, 31(4), 567–586.",
    "Podsakoff et al., 2003": "Podsakoff, P. M., MacKenzie, S. B., Lee, J.-Y., and Podsakoff, N. "
    "P. (2003). Common method biases in behavioral research: A critical review of the literature "
    "and recommended remedies. Journal of Applied Psychology, 88(5), 879–903.",
    "Preacher et al., 2007": "Preacher, K. J., Rucker, D. D., and Hayes, A. F. (2007). "
    "Addressing moderated mediation hypotheses: Theory, methods, and prescriptions. Multivariate "
    "Behavioral Research, 42(1), 185–227.",
    "Ringle and Sarstedt, 2016": "Ringle, C. M., and Sarstedt, M. (2016). Gain more insight from "
    "your PLS-SEM results: The importance-performance map analysis. Industrial Management & Data "
    "Systems, 116(9), 1865–1886.",
    "Roemer et al., 2021": "Roemer, E., Schuberth, F., and Henseler, J. (2021). HTMT2 – an "
    "improved criterion for assessing discriminant validity in structural equation modeling. "
    "Industrial Management & Data Systems, 121(12), 2637–2650.",
    "Rosseel and Loh, 2024": "Rosseel, Y., and Loh, W. W. (2024). A structural after measurement "
    "approach to structural equation modeling. Psychological Methods, 29(3), 561–588.",
    "Savalei and Yuan, 2009": "Savalei, V., and Yuan, K.-H. (2009). On the model-based bootstrap "
    "with missing data: Obtaining a p-value for a test of exact fit. Multivariate Behavioral "
    "Research, 44(6), 741–763.",
    "Sharma et al., 2019": "Sharma, P. N., Sarstedt, M., Shmueli, G., Kim, K. H., and Thiele, K. "
    "O. (2019). PLS-based model selection: The role of alternative explanations in information "
    "systems research. Journal of the Association for Information Systems, 20(4), 346–397.",
    "Shmueli et al., 2016": "Shmueli, G., Ray, S., Velasquez Estrada, J. M., and Chatla, S. B. "
    "(2016). The elephant in the room: Predictive performance of PLS models. Journal of Business "
    "Research, 69(10), 4552–4564.",
    "Tibshirani, 1996": "Tibshirani, R. (1996). Regression shrinkage and selection via the "
    "lasso. Journal of the Royal Statistical Society, Series B, 58(1), 267–288.",
    "Zhao et al., 2010": "Zhao, X., Lynch, J. G., Jr., and Chen, Q. (2010). Reconsidering Baron "
    "and Kenny: Myths and truths about mediation analysis. Journal of Consumer Research, 37(2), "
    "197–206.",
    "Zou and Hastie, 2005": "Zou, H., and Hastie, T. (2005). Regularization and variable "
    "selection via the elastic net. Journal of the Royal Statistical Society: Series B, 67(2), "
    "301–320.",
}


def cited_in(text: str) -> list[str]:
    """The full references, in alphabetical order."""
    return sorted(work for citation, work in WORKS.items() if citation in text)
