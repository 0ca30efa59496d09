# RNA-seq of parathyroid adenoma cultures from four patients (Haglund et al. 2012; GEO GSE37211).
# The data are not distributed with ordiflow. Put beside this file:
#   parathyroid/table.tsv.gz   read counts, Ensembl gene ids by samples
#   parathyroid/samples.tsv    sample, patient, treatment, time
title: Parathyroid adenoma cultures

studies:
  parathyroid:
    table: parathyroid/table.tsv.gz
    samples: parathyroid/samples.tsv
    factors:
      time: [24h, 48h]
    design: {unit: patient}
    tables:
      five_genes:
        - keep_features: [ENSG00000036828, ENSG00000111424, ENSG00000177606, ENSG00000179218, ENSG00000160991]
      high_counts:
        - min_count: {above: 1000, in_samples: 2}
    ordinations:
      five_genes: {method: ca, table: five_genes}
      high_counts: {method: ca, table: high_counts}
    plot:
      color: patient
      shape: treatment
      size: time
      highlight:
        ENSG00000036828: CASR
        ENSG00000111424: VDR
        ENSG00000177606: JUN
        ENSG00000179218: CALR
        ENSG00000160991: ORAI2
