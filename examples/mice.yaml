# 16S of mice from six sources, housed in cages and sampled on eleven days (Tomkovich et al. 2020).
# The data are not distributed with ordiflow. Put these beside this file, in a folder mice/:
#   vendors.subsample.shared, vendors.subsample.thetayc.ave.dist, vendors.taxonomy, processed_metadata.tsv
#   from github.com/SchlossLab/Tomkovich_Vendor_XXXX_2020, at commit 3fca1f7
title: The gut microbiota of mice from six sources

studies:
  mice:
    title: Mice from six sources, over eleven days
    <<: &data
      table: mice/vendors.subsample.shared  # already rarefied, to 5,437 reads
      samples: mice/processed_metadata.tsv
      features: mice/vendors.taxonomy
      factors:
        vendor: [Schloss, Young, Jackson, Charles River, Taconic, Envigo]
        day: []  # each day is a level, since the course is no straight line
      design: {unit: [unique_cage, mouse_id]}  # a cage holds mice of one source
      distances:
        theta: {method: theta_yc}
      plot: {color: vendor}
    measures:
      richness: {method: richness}
      shannon: {method: shannon}
      # Nine mice have no sample of day -1.
      drift: {method: distance_to_baseline, distance: theta, by: mouse_id, order: day, missing: drop_samples}
    ordinations:
      pcoa: {method: pcoa, distance: theta}
    tests:
      source: {method: permanova, distance: theta, formula: vendor * day}
      richness: {method: anova, response: richness, formula: vendor * day}
      shannon: {method: anova, response: shannon, formula: vendor * day}
      drift: {method: anova, response: drift, formula: vendor * day}
    plot:
      color: [vendor, day]
    figures:
      overview:
        width: 170
        columns: 3
        panels:
          - {ordination: pcoa, facet: day, features: false, labels: false, annotate: source, span: 3}
          - {measure: richness, by: day}
          - {measure: shannon, by: day}
          - {measure: drift, by: day}

  baseline:
    title: The six sources on day -1
    <<: *data
    clean:
      - keep_samples: {day: [-1]}
    tables:
      common: [{min_prevalence: 5}]
    distances:
      theta: {method: theta_yc}
      # The authors' own matrix, on which the report repeats the test.
      published: {file: mice/vendors.subsample.thetayc.ave.dist}
    ordinations:
      pcoa: {method: pcoa, distance: theta}
    tests:
      # The cages get no p-value: they are what the source is tested against.
      source: {method: permanova, distance: theta, formula: vendor / unique_cage, terms: sequential}
      otus: {method: per_feature, table: common, transform: clr, formula: vendor}

  # Each day on its own. results/days.levels/ sets their tests side by side.
  days:
    title: The six sources, day by day
    <<: *data
    split_by: day
    tests:
      source: {method: permanova, distance: theta, formula: vendor}
