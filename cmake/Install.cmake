install(TARGETS vendorctl)
