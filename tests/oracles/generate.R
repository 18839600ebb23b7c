# Writes the reference results in this folder, from simulated data:
#   Rscript tests/oracles/generate.R [glmnet] [pROC] [logistf] [preprocessCore] [MASS] [rms]
# Each file's first line names the package version that made it.

folder <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))

save <- function(table, name, package = "base") {
  file <- file(file.path(folder, paste0(name, ".csv")), "w")
  writeLines(paste("#", package, packageVersion(package)), file)
  numeric <- vapply(table, is.double, TRUE)
  table[numeric] <- lapply(table[numeric], signif, 11)
  write.csv(table, file, row.names = FALSE, quote = FALSE)
  close(file)
}

set.seed(1)
n <- 60
p <- 80
z <- matrix(rnorm(n * p), n) + 0.6 * rnorm(n)
x <- round(sweep(z, 2, exp(seq(-1, 2, length.out = p)), "*") + 3, 2)
colnames(x) <- paste0("x", seq_len(p) - 1)
two <- rbinom(n, 1, plogis(1.5 * z[, 1] - 1.5 * z[, 2] + z[, 3] - 0.5))
three <- max.col(1.5 * z[, 1:3] + matrix(rlogis(n * 3), n)) - 1
fold <- rep_len(1:5, n)[order(order(two))]
save(data.frame(two, three, fold, x), "cohort")

oracles <- list(
  glmnet = function() {
    weights <- c(0, 2, 0.5, Inf, rep(1, p - 4))
    cases <- list(
      lasso = list(x = x, y = two, family = "binomial"),
      narrow = list(x = x[, 1:8], y = two, family = "binomial"),
      elastic = list(x = x, y = two, family = "binomial", alpha = 0.3),
      ridge = list(x = x[, 1:8], y = two, family = "binomial", alpha = 0),
      weighted = list(x = x, y = two, family = "binomial", penalty.factor = weights),
      multinomial = list(x = x, y = three, family = "multinomial")
    )
    glmnet::glmnet.control(fdev = 0, devmax = 1)
    paths <- losses <- NULL
    for (name in names(cases)) {
      arguments <- c(cases[[name]], nlambda = 15, thresh = 1e-16, maxit = 1e8)
      fit <- do.call(glmnet::glmnet, arguments)
      cv <- do.call(glmnet::cv.glmnet, c(arguments, list(lambda = fit$lambda, foldid = fold)))
      losses <- rbind(losses, data.frame(case = name, lambda = fit$lambda, deviance = cv$cvm))
      equations <- if (is.list(coef(fit))) coef(fit) else list(coef(fit))
      for (k in seq_along(equations)) {
        at <- which(as.matrix(equations[[k]]) != 0, arr.ind = TRUE)
        paths <- rbind(paths, data.frame(
          case = name, step = at[, 2] - 1L, equation = k - 1L,
          term = at[, 1] - 1L, value = equations[[k]][at]  # term 0 is the intercept
        ))
      }
    }
    save(paths, "glmnet_paths", "glmnet")
    save(losses, "glmnet_cv", "glmnet")
  },
  pROC = function() {
    curve <- function(score) pROC::roc(two, score, levels = 0:1, direction = "<")
    rows <- lapply(1:6, function(j) {
      digits <- if (j > 3) 0 else 2  # whole numbers tie often
      first <- curve(round(x[, j], digits))
      second <- curve(round(x[, j + 1], digits))
      limits <- pROC::ci.auc(first, method = "delong")
      test <- pROC::roc.test(first, second, method = "delong", paired = TRUE)
      data.frame(
        column = j - 1L, digits, auc = limits[2], low = limits[1], high = limits[3],
        variance = pROC::var(first, method = "delong"), z = test$statistic, p = test$p.value
      )
    })
    save(do.call(rbind, rows), "proc", "pROC")
  },
  rms = function() {  # a fixed model on new rows
    risk <- plogis(3.3 + 2.013 * x[, 1] - 3.007 * x[, 2])
    figures <- rms::val.prob(risk, two, pl = FALSE)
    curve <- function(score) pROC::roc(two, score, levels = 0:1, direction = "<")
    limits <- pROC::ci.auc(curve(risk), method = "delong")
    level <- glm(two ~ offset(qlogis(risk)), family = binomial)
    line <- confint.default(glm(two ~ qlogis(risk), family = binomial))
    table <- data.frame(
      auc = figures[["C (ROC)"]], low = limits[1], high = limits[3], brier = figures[["Brier"]],
      slope = figures[["Slope"]], slope_low = line[2, 1], slope_high = line[2, 2],
      joint_intercept = figures[["Intercept"]], intercept = coef(level)[[1]],
      p = pROC::roc.test(curve(risk), curve(x[, 3]), method = "delong", paired = TRUE)$p.value
    )
    save(table, "val_prob", "rms")
  },
  preprocessCore = function() {
    arrays <- t(z[1:6, ])
    arrays[2, 1] <- arrays[1, 1]  # one tie; with three or more, preprocessCore takes the middle rank
    normalise <- preprocessCore::normalize.quantiles
    target <- preprocessCore::normalize.quantiles.determine.target(arrays[, 1:4])
    new <- preprocessCore::normalize.quantiles.use.target(arrays[, 5:6], target)
    table <- data.frame(raw = arrays, all = normalise(arrays), new = new)
    save(table, "preprocesscore", "preprocessCore")
  },
  MASS = function() {  # the Huber fit behind NUSE, for 11 probes on 6 arrays
    values <- z[1:11, 1:6] + 2 * z[1:11, 7] * (col(z[1:11, 1:6]) == 2)
    fit <- MASS::rlm(c(values) ~ factor(row(values)) + factor(col(values)), maxit = 500, acc = 1e-10)
    save(data.frame(value = values, weight = matrix(fit$w, 11)), "rlm", "MASS")
  },
  logistf = function() {
    cases <- list(
      overlapping = list(x = x[, 1:3], y = two),
      separated = list(x = cbind(x[, 1], two * (x[, 2] < 3)), y = two),
      small = list(x = x[1:14, 1:3], y = two[1:14])
    )
    rows <- lapply(names(cases), function(name) {
      fit <- logistf::logistf(
        y ~ x, cases[[name]],
        control = logistf::logistf.control(maxit = 5000, xconv = 1e-9, gconv = 1e-9),
        plcontrol = logistf::logistpl.control(maxit = 5000, xconv = 1e-8, lconv = 1e-8)
      )
      data.frame(case = name, coef = coef(fit), low = fit$ci.lower, high = fit$ci.upper)
    })
    save(do.call(rbind, rows), "logistf", "logistf")
  }
)

wanted <- commandArgs(trailingOnly = TRUE)
for (name in if (length(wanted)) wanted else names(oracles)) oracles[[name]]()
