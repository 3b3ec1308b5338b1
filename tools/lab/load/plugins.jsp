<%-- Leaks class loaders, as a plugin system or a redeployment can. --%>
<%@ page session="false" import="java.lang.reflect.Proxy, java.net.*, java.sql.Connection, java.util.*" %>
<%! private static final List<Object> plugins = new Vector<>(); %>
<%
for (int i = 0; i < 100; i++) {
    plugins.add(Proxy.newProxyInstance(new URLClassLoader(new URL[0]),
        new Class<?>[] {Connection.class}, (proxy, method, arguments) -> null));
}
%>
