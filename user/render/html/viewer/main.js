// Starts the page: the theme, the choice of JVM, and the links to the sections.

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const toggle = document.getElementById("theme");
  const apply = (dark) => {
    document.documentElement.classList.toggle("dark", dark);
    toggle.textContent = dark ? "Light theme" : "Dark theme";
    document.querySelectorAll("canvas").forEach((canvas) => canvas.redraw());
  };
  toggle.onclick = () => apply(!document.documentElement.classList.contains("dark"));
  system.onchange = () => apply(system.matches);
  apply(system.matches);
}

function start() {
  const { jvms } = DATA.diff ?? DATA.report;
  const content = h("div");
  const show = (index) => {
    fill(content, (DATA.diff ? diffPage : reportPage)(jvms[index], index));
    const sections = Array.from(content.querySelectorAll("section")).filter((one) => one.id);
    fill(document.querySelector("nav"), sections.map(({ id }) => h("a", { href: `#${id}` }, id)));
  };
  const options = jvms.map((jvm, index) => h("option", DATA.diff ? jvm.name : reportChoice(jvm, index)));
  const choice = h("select", { onchange: () => show(choice.selectedIndex) }, options);
  const chooser = jvms.length > 1 && h("label.choice", `${jvms.length} reports in this file`, choice);
  fill(document.querySelector("main"), chooser, content);
  choice.selectedIndex = Math.max(jvms.findIndex((jvm) => jvm.comes_first), 0);
  if (jvms.length) show(choice.selectedIndex);
  else fill(content, card("", "No JVM was seen", bullets(DATA.report.notes)));
}

followTheme();
start();
