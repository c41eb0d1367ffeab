// The filter, the open devices and their zoom live in the page's address, so that a reload keeps them and a link leads
// to them: #filter=TEXT&open=DEVICE&open=DEVICE/CHILD&zoom.DEVICE=FIRST-LAST

const address = {
  read: () => new URLSearchParams(location.hash.slice(1)),

  /** @param {(parts: URLSearchParams) => void} edit */
  change(edit) {
    const parts = this.read();
    edit(parts);
    // An empty address would open the worst device again.
    history.replaceState(null, "", `#${parts.toString() || "filter="}`);
  },

  filter() {
    return this.read().get("filter") ?? "";
  },
  /** @param {string} text */
  set_filter(text) {
    this.change((parts) => parts.set("filter", text));
  },

  open_devices() {
    return new Set(this.read().getAll("open"));
  },
  /**
   * @param {string} device
   * @param {boolean} is_open
   */
  set_open(device, is_open) {
    const open = this.open_devices();
    if (open.has(device) === is_open) return;
    open[is_open ? "add" : "delete"](device);
    this.change((parts) => {
      parts.delete("open");
      for (const id of open) parts.append("open", id);
    });
  },

  /** @param {string} device */
  zoom(device) {
    const times = /^(\d{1,15})-(\d{1,15})$/.exec(this.read().get(`zoom.${device}`) ?? "");
    return times && { first: Number(times[1]), last: Number(times[2]) };
  },
  /**
   * @param {string} device
   * @param {Period | null} view
   */
  set_zoom(device, view) {
    const name = `zoom.${device}`;
    this.change((parts) => (view ? parts.set(name, `${view.first}-${view.last}`) : parts.delete(name)));
  },
};

const filter_words = () => address.filter().toLowerCase().split(/\s+/).filter(Boolean);
