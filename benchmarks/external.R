# The figures of pROC and rms::val.prob for a table of risks: Rscript external.R heldout.csv
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
ill <- table$disease
figures <- rms::val.prob(table$p_1, ill, pl = FALSE)
limits <- pROC::ci.auc(pROC::roc(ill, table$p_1, levels = 0:1, direction = "<"), method = "delong")
cat(format(c(limits[c(2, 1, 3)], figures[c("Brier", "Slope", "Intercept")]), digits = 12))
